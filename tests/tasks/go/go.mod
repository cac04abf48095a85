module tasks

go 1.18
