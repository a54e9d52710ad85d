"""Tables of cells, from text, workbooks, HTML and Parquet, and the recordings in them."""
