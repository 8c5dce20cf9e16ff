# A template. JSON is YAML, too.
site_name: {{ extra.words.title | tojson }}
nav: {{ nav | tojson }}
extra: {{ extra | tojson }}
use_directory_urls: false
extra_css: [live/page.css]
theme:
  name: material
  custom_dir: theme
  font: false
  language: {{ language }}
  features: [navigation.sections, navigation.footer, toc.integrate]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, toggle: {icon: material/weather-night, name: {{ extra.words.dark | tojson }} }}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, toggle: {icon: material/weather-sunny, name: {{ extra.words.light | tojson }} }}
