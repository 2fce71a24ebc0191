def read_word_vectors(path, words):
    raise NotImplementedError
