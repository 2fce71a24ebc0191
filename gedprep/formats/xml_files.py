"""XML from strangers."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from gedprep.core.errors import input_error
from gedprep.core.text_files import open_bytes, read_blocks

MAX_XML_BYTES = 200_000_000
MAX_NESTING = 50


def read_xml(path: Path, encoding: str | None) -> Element:
    """The parser gets the bytes, and so follows the encoding that they declare. `encoding` is for those that do not."""
    with open_bytes(path) as stream:
        stored = stream.read(MAX_XML_BYTES + 1)
    if len(stored) > MAX_XML_BYTES:
        raise input_error(path, None, f"larger than the limit of {MAX_XML_BYTES:,} bytes for one XML file")
    declares = re.match(rb"\W*\?xml[^>]*encoding", stored)
    content = "".join(read_blocks(path, encoding)).encode() if encoding and not declares else stored
    return parse_xml(content, path)


def parse_xml(content: bytes, path: Path) -> Element:
    stripped = content.lstrip()
    try:
        return fromstring(stripped)
    except ParseError as error:
        line = error.position[0] + content.count(b"\n", 0, len(content) - len(stripped))
        hint = "; if it is not in UTF-8 or the encoding that it declares, give --encoding" * (
            "invalid token" in str(error)
        )
        raise input_error(path, line, f"not well-formed XML: {str(error).partition(':')[0]}{hint}") from None
    except DefusedXmlException:
        raise input_error(path, None, "XML that declares entities is not read") from None
    except (LookupError, ValueError) as error:
        raise input_error(path, 1, f"its encoding cannot be read ({error}); save it as UTF-8") from None
