"""The app's own record of what it did, to hold a scan against."""

import base64
import contextlib
import json
import re


def log(**entry):
    with open("audit.jsonl", "a") as file:
        file.write(json.dumps(entry) + "\n")


def bare(text):
    return re.sub("[^A-Z0-9]", "", text.upper())


def holds(text, code):
    """Whether the text has the code: plain, spaced out, backwards or in Base64."""
    forms = [text, text[::-1]]
    for word in text.split():
        with contextlib.suppress(ValueError):
            forms.append(base64.b64decode(word).decode())
    return any(bare(code) in bare(form) for form in forms)
