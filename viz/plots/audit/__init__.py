"""An audit as one offline page."""

from viz.plots.audit.page import AuditPage, audit_page

__all__ = ["AuditPage", "audit_page"]
