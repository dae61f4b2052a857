; Every kind of global, with each property that it can have.
