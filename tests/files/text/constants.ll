; Constants of every kind and width.
