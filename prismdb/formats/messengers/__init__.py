"""Exports of WhatsApp, Telegram, Slack, Messenger and Instagram."""
