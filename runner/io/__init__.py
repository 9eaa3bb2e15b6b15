"""From a file's bytes, or a DataFrame, to a table of cells. Typing the columns comes later."""
