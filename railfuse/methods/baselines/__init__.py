"""The methods that the papers' own are measured against."""
