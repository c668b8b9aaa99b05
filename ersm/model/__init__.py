"""The data model: a schema of concepts, and the resources that have them."""
