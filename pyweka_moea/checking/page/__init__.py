"""The model card: one self-contained page. Python gathers the sums, and the page's scripts draw them."""
