"""Rebuilding the papers' tables: each paper's plan and report, and one resumable runner."""
