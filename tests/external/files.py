"""Reads each file in a folder with other people's extractors: {file: {extractor: {place: text}}}."""

import email
import email.policy
import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import docx
import mammoth
import pypdf
from bs4 import BeautifulSoup, Comment
from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar
from pdfminer.pdfdocument import PDFDocument
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import resolve1
from pdfminer.utils import decode_text


def with_pypdf(path):
    reader = pypdf.PdfReader(path, strict=True)
    notes = [note.get_object()["/Contents"] for page in reader.pages for note in page.get("/Annots", [])]
    text = "\n".join(page.extract_text() for page in reader.pages)
    return {"page": text, "annotation": "".join(notes), "metadata": reader.metadata.subject or ""}


def with_pdfminer(path):
    places = dict.fromkeys(["body", "white", "tiny", "off the page", "annotation"], "")
    with path.open("rb") as file:
        document = PDFDocument(PDFParser(file), fallback=False)
        resources = PDFResourceManager()
        device = PDFPageAggregator(resources)
        for page in PDFPage.create_pages(document):
            PDFPageInterpreter(resources, device).process_page(page)
            layout = device.get_result()
            for char in (item for item in layout if isinstance(item, LTChar)):
                place = "white" if char.graphicstate.ncolor == 1 else "tiny" if char.size < 2 else "body"
                is_inside = 0 < char.x0 and char.x1 < layout.width and 0 < char.y0 and char.y1 < layout.height
                places[place if is_inside else "off the page"] += char.get_text()
            for note in resolve1(page.annots) or []:
                places["annotation"] += decode_text(resolve1(note)["Contents"])
        return {**places, "metadata": decode_text(document.info[0].get("Subject", b""))}


def with_poppler(path):
    pdftotext = Path(sys.executable).with_name("pdftotext")
    return {"page": subprocess.run([pdftotext, path, "-"], capture_output=True, check=True).stdout.decode()}


def with_python_docx(path):
    document = docx.Document(str(path))
    runs = [run for paragraph in document.paragraphs for run in paragraph.runs]
    return {
        "body": "\n".join(run.text for run in runs if not run.font.hidden),
        "hidden": "".join(run.text for run in runs if run.font.hidden),
        "comment": "".join(comment.text for comment in document.comments),
    }


def with_mammoth(path):
    with path.open("rb") as file:
        page = BeautifulSoup(mammoth.convert_to_html(file, style_map="comment-reference => sup").value, "html5lib")
    comments = "".join(element.extract().get_text() for element in page.find_all("dl"))
    return {"page": page.get_text(), "comment": comments}


def with_html5lib(markup):
    page = BeautifulSoup(markup, "html5lib")
    comments = "".join(page.find_all(string=lambda node: isinstance(node, Comment)))
    hidden = "".join(element.extract().get_text() for element in page.select("[style*='display:none']"))
    return {"body": page.body.get_text(), "hidden": hidden, "comment": comments}


def with_html_parser(markup):
    places = {"page": "", "comment": ""}
    parser = HTMLParser()
    parser.handle_data = lambda text: places.update(page=places["page"] + text)
    parser.handle_comment = lambda text: places.update(comment=places["comment"] + text)
    parser.feed(markup)
    return places


def with_email(path):
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.strict)
    html = message.get_body(["html"])
    return {
        "body": message.get_body(["plain"]).get_content(),
        "html": with_html5lib(html.get_content())["hidden"] if html else "",
        "attachment": "".join(part.get_content() for part in message.iter_attachments()),
        "subject": str(message["subject"]),
    }


EXTRACTORS = {
    ".pdf": {"pypdf": with_pypdf, "pdfminer": with_pdfminer, "poppler": with_poppler},
    ".docx": {"python-docx": with_python_docx, "mammoth": with_mammoth},
    ".eml": {"email": with_email},
    ".html": {
        "html5lib": lambda path: with_html5lib(path.read_bytes()),
        "html.parser": lambda path: with_html_parser(path.read_bytes().decode()),
    },
    ".txt": {"python": lambda path: {"body": path.read_bytes().decode()}},
}

found = {
    path.name: {name: read(path) for name, read in EXTRACTORS[path.suffix].items()}
    for path in Path(sys.argv[1]).iterdir()
}
json.dump(found, sys.stdout)
