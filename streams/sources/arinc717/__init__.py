"""Raw ARINC 717 recordings and their frame layouts."""
