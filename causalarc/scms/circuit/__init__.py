"""The world `circuit`: gates over the cells of a small grid, at levels that rise in even steps."""
