"""Every word list and pattern that is particular to English. Text in other languages is found without them."""
