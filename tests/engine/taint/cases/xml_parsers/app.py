import xml.sax
from xml.etree import ElementInclude, ElementTree

import xmltodict
from flask import request
from lxml import etree, objectify

SAFE = etree.XMLParser(resolve_entities=False)


def entities():
    body = request.data
    etree.XMLID(body)  # claim: xxe
    objectify.fromstring(body, objectify.makeparser(resolve_entities=False))
    etree.XMLPullParser(resolve_entities=True).feed(body)  # claim: xxe
    etree.XMLPullParser(resolve_entities=False).feed(body)
    xml.sax.parseString(body, xml.sax.ContentHandler())
    xmltodict.parse(body)


def other_ways_to_read_a_file():
    document = etree.fromstring(request.data, SAFE)
    etree.XSLT(document)  # claim: xxe
    etree.XSLT(document, access_control=etree.XSLTAccessControl.DENY_ALL)
    etree.XSLT(etree.parse("/srv/style.xsl"))(document)
    document.getroottree().xinclude()  # claim: xxe
    ElementInclude.include(ElementTree.fromstring(request.data))  # claim: xxe


def queries():
    name = request.args["name"]
    find = etree.XPathEvaluator(etree.parse("/srv/staff.xml"))
    find(f"//person[@name='{name}']")  # claim: xpath_injection
    find("//person[@name=$name]", name=name)
