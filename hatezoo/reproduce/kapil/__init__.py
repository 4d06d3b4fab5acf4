"""Tables 1 and 3 to 7 of Kapil, Ekbal and Das (2019)."""
