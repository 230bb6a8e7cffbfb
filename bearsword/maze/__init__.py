"""The bear-and-sword maze: rules, map text, generator, distances and drawing."""
