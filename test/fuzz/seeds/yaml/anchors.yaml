---
size: 1.5MiB
time: 2us
rate: 400Gb/s
ranks: "0-7,16-31:4"
base: &base {a: 1, b: 2}
more: &more [a, 'b c', "d\n", ~]
merged:
  <<: [*base]
  list: *more
  text:
    two
    lines
