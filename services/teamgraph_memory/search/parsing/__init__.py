"""Reads a query: its words, names, dates, traceback and intent. Nothing here uses the index's contents."""
