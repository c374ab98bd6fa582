import json
import logging


def log_event(name, **fields):
    logging.info(json.dumps({"event": name, **fields}))
