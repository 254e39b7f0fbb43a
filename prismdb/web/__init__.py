"""The pages of `prismdb browse`. They run no script, and use the public interface alone."""
