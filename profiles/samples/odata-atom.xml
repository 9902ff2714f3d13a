<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:d="http://docs.oasis-open.org/odata/ns/data" xmlns:m="http://docs.oasis-open.org/odata/ns/metadata">
  <m:count>128</m:count>
  <link rel="self" href="Orders"/>
  <entry>
    <id>https://example.com/odata/Orders('SO-1041')</id>
    <content type="application/xml">
      <m:properties>
        <d:OrderID>SO-1041</d:OrderID>
        <d:Customer>Example Retail</d:Customer>
        <d:Status>Open</d:Status>
        <d:Amount m:type="Decimal">1250.00</d:Amount>
      </m:properties>
    </content>
  </entry>
  <entry>
    <id>https://example.com/odata/Orders('SO-1042')</id>
    <content type="application/xml">
      <m:properties>
        <d:OrderID>SO-1042</d:OrderID>
        <d:Customer>Example Foods</d:Customer>
        <d:Status>Shipped</d:Status>
        <d:Amount m:type="Decimal">89.90</d:Amount>
      </m:properties>
    </content>
  </entry>
  <entry>
    <id>https://example.com/odata/Orders('SO-1043')</id>
    <content type="application/xml">
      <m:properties>
        <d:OrderID>SO-1043</d:OrderID>
        <d:Customer>Example Tools</d:Customer>
        <d:Status>Open</d:Status>
        <d:Amount m:type="Decimal">15400.75</d:Amount>
      </m:properties>
    </content>
  </entry>
  <link rel="next" href="https://example.com/odata/Orders?$skiptoken=3"/>
</feed>
