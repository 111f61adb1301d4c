"""The gettext catalogues, and the tool that updates them."""
