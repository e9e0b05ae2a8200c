"""Trains and evaluates models on a site's own patients. docs/site.md is the manual."""


class SiteError(Exception):
    """Input that the user has to mend."""


class LeftOut(Exception):
    """Why one series cannot be used, though the others can."""
