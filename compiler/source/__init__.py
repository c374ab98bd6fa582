"""The first stage: reads the config, the documents and the files that they import."""
