<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:d="http://docs.oasis-open.org/odata/ns/data" xmlns:m="http://docs.oasis-open.org/odata/ns/metadata">
  <entry>
    <content type="image/png" src="Photos(7)/$value"/>
    <m:properties>
      <d:ID>7</d:ID>
      <d:Name>Front</d:Name>
    </m:properties>
  </entry>
  <m:error>
    <m:code/>
    <m:message xml:lang="en">The connection to the database was lost.</m:message>
  </m:error>
</feed>
