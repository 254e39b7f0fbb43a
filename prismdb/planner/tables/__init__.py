"""The tables of the query language, as a view shows them."""
