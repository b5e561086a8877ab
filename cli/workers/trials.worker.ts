import "../built-ins.ts";
import "../../lib/threads/serve.ts";
