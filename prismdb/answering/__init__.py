"""Having a language model answer from a pack, with checked citations."""
