"""Models of what actions and skills do, and the search that plans with them."""
