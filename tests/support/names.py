"""Team names that contain the syntax of HTML, Markdown, Typst, spreadsheets and shortcodes."""

NAMES = ["<script>x</script>", "$a$ *b* _c_", "a|b", "#1 @me", "=SUM(A1)", "+ a--b...", "{{< env HOME >}}"]
