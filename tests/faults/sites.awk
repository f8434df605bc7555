# SPDX-License-Identifier: GPL-2.0
# Reads a trace of allocations with their stacks. For each call in our modules that led to
# one, in the order in which they first did, prints
#   NAME ADDRESS failslab|fail_page_alloc BYTES
# BYTES is what the call got from slab caches in all, or 0 if it allocated only once.

/ (kmalloc|kmem_cache_alloc): / {
	match($0, /bytes_req=[0-9]+/)
	bytes = substr($0, RSTART + 10, RLENGTH - 10)
	# Larger ones come straight from the page allocator, and are traced there as well.
	kind = bytes + 0 <= 8192 ? "failslab" : ""
}

/ mm_page_alloc: / {
	bytes = 0
	kind = "fail_page_alloc"
}

# An interrupt, or the debugging code or an allocator topping up its own stock.
/^ => (asm_|kmemleak|stack_depot|debug_object|___slab_alloc|__vmalloc)/ { kind = "" }

kind && /^ => .*\[nvmeqos_/ {
	address = $NF
	gsub(/[<>]/, "", address)
	site = $2 " " address " " kind
	if (!(site in count))
		order[++sites] = site
	count[site]++
	total[site] += bytes
	kind = ""
}

END {
	for (i = 1; i <= sites; i++)
		print order[i], (count[order[i]] > 1 ? total[order[i]] : 0)
}
