"""Servers on loopback for the tests: real CalDAV servers, a relay, and stand-ins for Google and Microsoft."""
