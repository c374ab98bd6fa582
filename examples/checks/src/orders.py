order = {"id": 7}
