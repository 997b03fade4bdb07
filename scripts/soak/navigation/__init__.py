"""The soak of navigation: paths, fields and crowds in generated scenes, each judged by following it."""
