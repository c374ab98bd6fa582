"""Decision records and specs that are read where they stand, in other tools' layouts."""
