"""Small PDF and Word files, built from their parts."""

import re
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx

NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
MATH = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
PAGE_MARK = "<w:r><w:lastRenderedPageBreak/></w:r>"


def pdf(*pages, catalog=""):
    """Each page is some lines of text, which may close their brackets to set the font."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for text in pages:
        stream = f"BT /F 9 Tf 12 TL 40 760 Td {' '.join(f'({line}) Tj T*' for line in text.splitlines())} ET"
        page = "/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
        objects += [
            f"<<{page}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode("cp1252")


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, style="Normal"):
    inner = "".join(each if each.startswith("<") else run(each) for each in runs)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{inner}</w:p>'


def row(*cells):
    return f"<w:tbl><w:tr>{''.join(f'<w:tc>{cell}</w:tc>' for cell in cells)}</w:tr></w:tbl>"


def word(*blocks, pages=1, footnote="", styles=""):
    """`pages` is the count that Word saves beside the text."""
    docx.Document().save(blank := BytesIO())
    with ZipFile(blank) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    files["word/document.xml"] = f"<w:document {NAMESPACE} {MATH}><w:body>{''.join(blocks)}</w:body></w:document>"
    files["docProps/app.xml"] = re.sub(r"<Pages>\d+", f"<Pages>{pages}", files["docProps/app.xml"].decode())
    files["word/styles.xml"] = files["word/styles.xml"].replace(b"</w:styles>", f"{styles}</w:styles>".encode())
    if footnote:
        notes = (
            f'<w:footnote w:type="separator"><w:p/></w:footnote><w:footnote w:id="2">{paragraph(footnote)}</w:footnote>'
        )
        files["word/footnotes.xml"] = f"<w:footnotes {NAMESPACE}>{notes}</w:footnotes>"
        link = b'<Relationship Id="n" Type="footnotes" Target="footnotes.xml"/></Relationships>'
        files["word/_rels/document.xml.rels"] = files["word/_rels/document.xml.rels"].replace(b"</Relationships>", link)
    with ZipFile(saved := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()
