"""The workspace as one program: its files, imports, scopes and classes. Must not know data flow."""
