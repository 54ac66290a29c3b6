watch("value", () => element.querySelector("header")?.scrollIntoView({ block: "nearest" }));
