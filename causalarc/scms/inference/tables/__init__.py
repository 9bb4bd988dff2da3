"""The inference that a world gets by default: its mechanisms are run into tables. It knows no one world."""
