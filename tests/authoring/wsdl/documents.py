"""Small WSDL documents, each with one operation."""

SOAP = {"1.1": "http://schemas.xmlsoap.org/wsdl/soap/", "1.2": "http://schemas.xmlsoap.org/wsdl/soap12/"}
PREFIXES = 'xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:shop" xmlns:o="urn:other"'
ID = '<xs:element name="Id" type="xs:int"/>'


def element(name, kind="xs:string", more=""):
    return f'<xs:element name="{name}" type="{kind}" {more}/>'


def sequence(*parts, more=""):
    return f"<xs:sequence {more}>{''.join(parts)}</xs:sequence>"


def complex_type(name, content, more=""):
    return f'<xs:complexType name="{name}" {more}>{content}</xs:complexType>'


def extension(name, base, content):
    derived = f'<xs:complexContent><xs:extension base="{base}">{content}</xs:extension></xs:complexContent>'
    return complex_type(name, derived)


def schema(content, namespace="urn:shop", more='elementFormDefault="qualified"'):
    target = f'targetNamespace="{namespace}"' if namespace else ""
    return f"<xs:schema {PREFIXES} {target} {more}>{content}</xs:schema>"


def shop_schema(request="", reply="", types="", **options):
    return schema(
        f'{types}<xs:element name="Op"><xs:complexType>{request}</xs:complexType></xs:element>'
        f'<xs:element name="OpResponse"><xs:complexType>{reply}</xs:complexType></xs:element>',
        **options,
    )


def wsdl(
    schemas=None,
    *,
    parts='<part name="body" element="t:Op"/>',
    reply_parts='<part name="body" element="t:OpResponse"/>',
    binding='<soap:body use="literal"/>',
    style="document",
    version="1.1",
    address="http://shop.example/soap",
    action="urn:shop/Op",
):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="{SOAP[version]}" {PREFIXES}
    targetNamespace="urn:shop">
  <types>{shop_schema(sequence(ID)) if schemas is None else schemas}</types>
  <message name="In">{parts}</message>
  <message name="Out">{reply_parts}</message>
  <portType name="Shop">
    <operation name="Op">
      <documentation>Does the shop's one thing.</documentation>
      <input message="t:In"/><output message="t:Out"/>
    </operation>
  </portType>
  <binding name="ShopSoap" type="t:Shop">
    <soap:binding style="{style}" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="Op">
      <soap:operation soapAction="{action}"/>
      <input>{binding}</input><output><soap:body use="literal"/></output>
    </operation>
  </binding>
  <service name="Service">
    <port name="Port" binding="t:ShopSoap"><soap:address location="{address}"/></port>
  </service>
</definitions>"""


def envelope(content):
    namespaces = (
        'xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" xmlns:i="http://www.w3.org/2001/XMLSchema-instance"'
    )
    return f"<e:Envelope {namespaces}><e:Body>{content}</e:Body></e:Envelope>".encode()
