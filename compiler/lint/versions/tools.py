"""The languages, tools and frameworks whose versions are checked.

It is a list, as a dependency may share its name with something else: "Redis 7" is the server, not a client.
"""

from typing import NamedTuple


class Tool(NamedTuple):
    key: str
    """A language's name, or else `ecosystem:package`."""
    names: str
    """An expression for its names in prose, in lower case."""
    least: int = 1
    """Numbers below this are no version of it, as in "node 2"."""


EDITION = "rust edition"


def _packages(ecosystem: str, names: str) -> list[Tool]:
    """Packages that prose calls by their own names."""
    return [Tool(f"{ecosystem}:{name}", name.replace("-", "[ -]")) for name in names.split()]


TOOLS = (
    Tool("node", r"node(?:\.?js)?", 10),
    Tool("python", "c?python", 3),
    Tool("go", "go(?:lang)?"),
    Tool("rust", "rustc?|msrv"),
    Tool("java", "java|jdk|openjdk", 8),
    Tool("ruby", "ruby", 2),
    *(Tool(name, name) for name in ("npm", "pnpm", "yarn", "bun")),
    Tool("npm:react", r"react(?:\.?js)?", 15),
    Tool("npm:react-native", "react[ -]native", 0),
    Tool("npm:react-router", "react[ -]router(?:[ -]dom)?"),
    Tool("npm:next", r"next\.?js", 9),
    Tool("npm:vue", r"vue(?:\.?js)?"),
    Tool("npm:nuxt", r"nuxt(?:\.?js)?"),
    Tool("npm:express", r"express(?:\.?js)?", 3),
    Tool("npm:tailwindcss", "tailwind(?: ?css)?"),
    Tool("npm:expo", "expo(?: sdk)?", 30),
    Tool("npm:@angular/core", "angular", 2),
    Tool("npm:@nestjs/core", r"nest\.?js"),
    Tool("npm:@sveltejs/kit", "sveltekit"),
    Tool("npm:@mui/material", "mui|material[ -]ui"),
    Tool("npm:@tanstack/react-query", "(?:tanstack|react)[ -]query"),
    Tool("npm:@playwright/test", "playwright"),
    Tool("npm:@biomejs/biome", "biome"),
    Tool("npm:antd", "antd|ant design"),
    *_packages(
        "npm", "typescript svelte astro vite vitest jest mocha cypress webpack rollup eslint prettier"
    ),
    *_packages("npm", "electron prisma zod zustand pinia storybook fastify hono gatsby mongoose bootstrap"),
    *_packages("pypi", "django flask pydantic sqlalchemy celery pytest numpy pandas"),
    Tool("pypi:fastapi", "fastapi", 0),
    Tool("pypi:torch", "(?:py)?torch"),
    *_packages("cargo", "tokio tauri actix-web"),
    *(Tool(f"cargo:{name}", name, 0) for name in ("axum", "bevy", "ratatui", "sqlx")),
    Tool("gem:rails", "(?:ruby on )?rails", 3),
    Tool("spring-boot", "spring ?boot"),
)
SAME_AS = {
    "nodejs": "node",
    "golang": "go",
    "npm:react-router-dom": "npm:react-router",
    "npm:@prisma/client": "npm:prisma",
}
"""Other names in manifests, and packages that are released together."""
