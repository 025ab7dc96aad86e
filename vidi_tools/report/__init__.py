"""Write one self-contained HTML page with a corpus's statistics, results and sample pictures."""
