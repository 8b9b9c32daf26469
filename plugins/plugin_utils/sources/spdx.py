"""The SPDX identifiers of the licences that packages name in their own words. A name such as "BSD" could be several."""

import re

#: These words tell no licence from another.
FILLERS = {"the", "gnu", "license", "licence", "licensed", "software", "version", "v", "osi", "approved"}
#: What is left of a name, in lower case and without those words, and its identifier.
IDENTIFIERS = {
    r"apache 2( 0)?|asl 2( 0)?|https? www apache org licenses 2 0": "Apache-2.0",
    r"mit|expat|mit mit": "MIT",
    r"(new|modified|revised|3 clause) bsd|bsd (3( clause)?|new)( new or revised)?|new bsd 3 clause": "BSD-3-Clause",
    r"(simplified|2 clause) bsd|bsd 2( clause)?": "BSD-2-Clause",
    r"isc( iscl)?": "ISC",
    r"(mozilla public|mpl) 2( 0)?( mpl 2 0)?": "MPL-2.0",
    r"psfl?( 2 0)?|python foundation": "PSF-2.0",
    r"historical permission notice and disclaimer hpnd": "HPND",
    r"(unlicense )?unlicense": "Unlicense",
    r"zlib( libpng)?": "Zlib",
    r"zope public 2 1|zpl 2 1": "ZPL-2.1",
    r"boost 1 0( bsl 1 0)?": "BSL-1.0",
    r"cc0( 1 0)?( universal cc0 1 0 public domain dedication)?": "CC0-1.0",
    r"general public 2 or later gpl 2\+|gpl 2\+": "GPL-2.0-or-later",
    r"general public 3 or later gpl 3\+|gpl 3\+": "GPL-3.0-or-later",
    r"lgpl 2 1\+": "LGPL-2.1-or-later",
    r"lesser general public 3 or later lgpl 3\+|lgpl 3\+": "LGPL-3.0-or-later",
}


def identifier_of(name: str) -> str:
    """Return the SPDX identifier that a licence's name can only mean, or an empty string."""
    words = re.findall(r"[a-z]+0?|\d+\+?", re.sub(r"v(?=\d)", " ", name.lower()))
    plain = " ".join(word for word in words if word not in FILLERS)
    return next((identifier for pattern, identifier in IDENTIFIERS.items() if re.fullmatch(pattern, plain)), "")
