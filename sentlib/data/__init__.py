"""Files and corpora in; one table of posts out."""
