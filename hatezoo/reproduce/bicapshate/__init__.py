"""Tables II and IV to VIII and Figures 3 to 8 of Kamal, Anwar, Sejwal and Fazil (2023)."""
