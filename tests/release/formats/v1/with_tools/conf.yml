first: Larch2031grove
second: Olive2031grove
third: Pecan2031grove
