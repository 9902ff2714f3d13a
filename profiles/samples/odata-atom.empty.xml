<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>https://example.com/odata/Orders</id>
  <link rel="self" href="Orders"/>
</feed>
