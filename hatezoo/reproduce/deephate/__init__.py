"""Tables 1 to 9 and Figures 2 to 5 of Cao, Lee and Hoang (2020)."""
