"""Turns results into what people and CI servers read: text, Markdown, JUnit and HTML."""
